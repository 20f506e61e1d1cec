module nudge/tests/scenarios

go 1.26
