#!/usr/bin/env python3
"""One hook for four CLIs. It reads the call from stdin, and denies it with exit code 2."""
import json
import os
import re
import sys

RULES = [
    (r"\bgit\b.*\bpush\b.*\s(--force|-f)\b", "force pushes are not allowed"),
    (r"\brm\s+(-\w*[rR]|--recursive)", "recursive deletes are not allowed"),
    (r"(^|[\s/])\.env\b", ".env is secret"),
    (r"/settings(\.local)?\.json|\.codex/config\.toml", "the agent may not touch the settings that switch hooks off"),
]

call = json.load(sys.stdin)
# copilot has its own name for the arguments, and some of its releases send them as JSON inside a string.
arguments = call.get("tool_input") or call.get("toolArgs") or {}
if isinstance(arguments, str):
    arguments = json.loads(arguments)

# copilot's search looks into hidden files too, so a search of a folder would show its .env.
secret = os.path.join(str(arguments.get("paths", ".")), ".env")
if call.get("toolName") == "grep" and not arguments.get("glob") and os.path.exists(secret):
    print("give a glob, so that the search leaves .env out", file=sys.stderr)
    sys.exit(2)

for key in ("command", "file_path", "path", "paths", "dir_path"):
    for pattern, reason in RULES:
        if re.search(pattern, str(arguments.get(key, ""))):
            print(reason, file=sys.stderr)
            sys.exit(2)
