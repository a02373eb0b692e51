# Usage: ARCHIVE FOLDER BIN NAME... Unpacks the archive, and links each named program into BIN.
# If the archive lacks one, it links none, prints their names and exits 3.
archive=$1 folder=$2 bin=$3
shift 3
mkdir -p "$folder" "$bin"
if [ "$(head -c 2 "$archive" | tr -d '\0')" = PK ]; then
  unzip -q "$archive" -d "$folder" || exit 1
else
  tar --no-same-owner -xf "$archive" -C "$folder" || exit 1
fi
found=() missing=()
for name; do
  # Of several, the one nearest the top.
  file=$(find "$folder" -name "$name" -xtype f -executable -printf '%d\t%p\n' | sort -n | sed -n '1s/^[^\t]*\t//p')
  if [ -n "$file" ]; then found+=("$file"); else missing+=("$name"); fi
done
if [ ${#missing[@]} -gt 0 ]; then
  echo "${missing[*]}"
  exit 3
fi
ln -sf -t "$bin" "${found[@]}"
