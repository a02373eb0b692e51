#!/bin/sh
mkdir -p bin && cp selfguard.js bin/selfguard && chmod +x bin/selfguard
