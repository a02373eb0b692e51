// Prints the C library that it was built for, and then its arguments, one a line.
#include <stdio.h>

int main(int argc, char **argv) {
#ifdef __GLIBC__
  puts("libc: glibc");
#else
  puts("libc: musl");
#endif
  for (int i = 1; i < argc; i++) printf("[%s]\n", argv[i]);
  return 0;
}
