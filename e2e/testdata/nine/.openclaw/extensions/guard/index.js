import { forbidden } from '/workspace/hooks.mjs';

export default {
  id: 'guard',
  name: 'guard',
  register: (api) => api.on('before_tool_call', ({ params }) => (forbidden(params) ? { block: true, blockReason: 'not allowed here' } : undefined)),
};
