"""`python -m kernelucb.cli`."""

from kernelucb.cli.main import main

raise SystemExit(main())
