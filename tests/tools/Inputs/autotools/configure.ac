AC_INIT([spin], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_PROG_CXX
LT_INIT
AC_CHECK_HEADER([nudge/nudge.h], [], [AC_MSG_ERROR([no headers])])
AC_CHECK_FUNC([nudge_every], [], [AC_MSG_ERROR([no runtime])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
