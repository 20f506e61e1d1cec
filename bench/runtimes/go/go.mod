module nudge/bench/peer

go 1.19
