lib_LTLIBRARIES = libspin.la libwait.la
libspin_la_SOURCES = spin.c
libwait_la_SOURCES = wait.cpp

bin_PROGRAMS = shared static cxx
shared_SOURCES = main.c
shared_LDADD = libspin.la
static_SOURCES = main.c
static_LDADD = libspin.la
static_LDFLAGS = -all-static
cxx_SOURCES = main.c
cxx_LDADD = libwait.la
