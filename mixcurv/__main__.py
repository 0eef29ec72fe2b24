"""``python -m mixcurv``."""

from mixcurv.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
