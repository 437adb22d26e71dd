from fastspk.cli import main

raise SystemExit(main())
