package runtime

const (
	nudgeSysPpoll          = 73
	nudgeSysTimerfdCreate  = 85
	nudgeSysTimerfdSettime = 86
	nudgeSysSchedSetattr   = 274
	nudgeSysSchedGetattr   = 275
)
