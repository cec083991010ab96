import sys

from selfknow.cli import main

sys.exit(main())
