# Make's built-in rules do the compiling and the linking.
main: main.o libspin.a
libspin.a: libspin.a(spin.o)
