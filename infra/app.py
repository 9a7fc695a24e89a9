"""The CDK app of this checkout, which cdk.json names. The constructs are in `factbus.infra`."""

import sys

from factbus.cli.main import main

if __name__ == "__main__":
    sys.argv[1:1] = ["synth"]
    main()
