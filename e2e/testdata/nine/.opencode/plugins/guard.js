import { forbidden } from '../../hooks.mjs';

export const Guard = async () => ({
  'tool.execute.before': async (_, { args }) => {
    if (forbidden(args)) throw new Error('not allowed here');
  },
});
