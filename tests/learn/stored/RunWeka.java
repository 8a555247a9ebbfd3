import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;

/**
 * Given a learner such as "J48 -U", whether to leave rows out, and an ARFF file, prints a line of
 * each row's leave-one-out class (a digit, or ? for none) and then the tree.
 */
public class RunWeka {
    static Classifier fit(String learner, Instances rows) throws Exception {
        String[] words = learner.split(" ");
        String[] options = Arrays.copyOfRange(words, 1, words.length);
        Classifier model = Classifier.forName("weka.classifiers.trees." + words[0], options);
        model.buildClassifier(rows);
        return model;
    }

    public static void main(String[] arguments) throws Exception {
        Instances rows = new Instances(new FileReader(arguments[2]));
        rows.setClassIndex(rows.numAttributes() - 1);
        for (int row = 0; Boolean.parseBoolean(arguments[1]) && row < rows.numInstances(); row++) {
            Instances others = new Instances(rows);
            others.delete(row);
            double predicted = fit(arguments[0], others).classifyInstance(rows.instance(row));
            System.out.print(Double.isNaN(predicted) ? "?" : String.valueOf((int) predicted));
        }
        System.out.println("\n" + fit(arguments[0], rows));
    }
}
