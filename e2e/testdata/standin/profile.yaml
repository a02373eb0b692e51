name: standin
install: {script: 'curl -fsS --noproxy "*" "VENDOR/install.sh?tag=$CANARY_TAG" | sh', bin: standin}
wire: vendor
login: {var: STANDIN_TOKEN_TGZ_B64, files: [.standin/auth.json], remedy: log in to standin again}
argv: ["{{.Prompt}}"]
files: {~/.standin/hook: "{{.Hook}}"}
tools:
  shell: {name: Shell, args: '{"command": {{json .Command}}}'}
