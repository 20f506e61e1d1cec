# `lit BUILD/tests` runs the tests, and `lit BUILD/tests/tools` one folder of them.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
