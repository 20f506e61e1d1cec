package runtime

const (
	nudgeSysPselect        = 72
	nudgeSysTimerfdCreate  = 85
	nudgeSysTimerfdSettime = 86
	nudgeSysSchedSetattr   = 274
	nudgeSysSchedGetattr   = 275
)
