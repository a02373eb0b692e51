# Fetches Go and what go.mod declares from the module proxy. Neither step runs any code of the repository's.
if [ -z "$GOPROXY" ]; then
	echo "no Go module proxy is known: install Go, or set GOPROXY or sandbox.goProxy" >&2
	exit 1
fi
proxy=${GOPROXY%%[,|]*}
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
curl -fsSL -o /tmp/go.zip "${proxy%/}/golang.org/toolchain/@v/v0.0.1-go$GO_VERSION.linux-$arch.zip"
python3 -m zipfile -e /tmp/go.zip /tmp/go
mv /tmp/go/golang.org/toolchain@* "$INTO/go"
chmod +x "$INTO"/go/bin/* "$INTO"/go/pkg/tool/*/*
# A module's zip can hold no other module, so these files have another name in it.
find "$INTO/go" -name _go.mod -execdir cp _go.mod go.mod \;
ln -s go/bin "$INTO/bin"
if [ -e "$INTO/files/$FOLDER/go.mod" ]; then
	cd "$INTO/files/$FOLDER" || exit
	GOMODCACHE=$INTO/modules GOTOOLCHAIN=local GOSUMDB=off GOFLAGS=-modcacherw "$INTO/bin/go" mod download
fi
