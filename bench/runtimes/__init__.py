"""The same jobs on nudge and on its peers, for the suites `tasks` and `servers`."""
