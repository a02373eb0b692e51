import { forbidden } from '../../hooks.mjs';

export default (pi) => pi.on('tool_call', ({ input }) => (forbidden(input) ? { block: true, reason: 'not allowed here' } : undefined));
