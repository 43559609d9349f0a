"""`python -m tutelage.tools` is the `tutelage` command, for launchers such as `torchrun`."""

from .cli import main

main()
