import sys

from dtree.cli import main

sys.exit(main())
