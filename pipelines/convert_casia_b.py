"""Convert CASIA-B, as downloaded or unpacked, to TFRecords.

python -m pipelines.convert_casia_b SOURCE DATA
"""

import sys

from gaitkeras.cli import main

if __name__ == "__main__":
    main(["convert", *sys.argv[1:]])
