package runtime

const (
	nudgeSysPpoll          = 271
	nudgeSysTimerfdCreate  = 283
	nudgeSysTimerfdSettime = 286
	nudgeSysSchedSetattr   = 314
	nudgeSysSchedGetattr   = 315
)
