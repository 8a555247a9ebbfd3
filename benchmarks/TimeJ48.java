import java.io.FileReader;
import java.util.Random;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the seconds of J48's quickest warm fit on an ARFF file, and its 10-fold accuracy. */
public class TimeJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances rows = new Instances(new FileReader(arguments[0]));
        rows.setClassIndex(rows.numAttributes() - 1);
        Evaluation folds = new Evaluation(rows);
        folds.crossValidateModel(new J48(), rows, 10, new Random(0));
        long quickest = Long.MAX_VALUE;
        long end = System.nanoTime() + 1_000_000_000L;
        for (int fits = 0; fits < 2 || System.nanoTime() < end; fits++) {
            long start = System.nanoTime();
            new J48().buildClassifier(rows);
            quickest = Math.min(quickest, System.nanoTime() - start);
        }
        System.out.println(quickest / 1e9 + " " + folds.pctCorrect() / 100);
    }
}
