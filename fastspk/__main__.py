from fastspk.cli import run

raise SystemExit(run())
