# Usage: FILE PRINT CODE. Exits with CODE if there is no such file, which is not the same as one that cannot be reached.
if ! said=$(LC_ALL=C stat -L -- "$1" 2>&1); then
  case $said in *": No such file or directory" | *": Not a directory") [ -L "$1" ] || exit "$3" ;; esac
  echo "$said" >&2
  exit 1
fi
if "$2"; then cat -- "$1"; fi
