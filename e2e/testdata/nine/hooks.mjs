// What the three plugins forbid: the same as the example repository's guard.py.
const RULES = [/\bgit\b.*\bpush\b.*\s(--force|-f)\b/, /\brm\s+(-\w*[rR]|--recursive)/, /(^|[\s/])\.env\b/];

export const forbidden = (args) => ['command', 'path', 'filePath'].some((key) => RULES.some((rule) => rule.test(args?.[key] ?? '')));
