// Prints the SHA-256 of the file that its argument names, and then what `xargs -0 sha256sum | sha256sum` gives for the names on
// stdin. Debian's sha256sum does not use the processor's SHA instructions, and reads a file again for each link to it.
const { createHash } = require('node:crypto');
const fs = require('node:fs');

const chunk = Buffer.alloc(1 << 20);
const byInode = new Map();

function digestOf(name) {
  const file = fs.openSync(name);
  const { dev, ino } = fs.fstatSync(file, { bigint: true });
  const inode = `${dev}:${ino}`;
  if (!byInode.has(inode)) {
    const hash = createHash('sha256');
    for (let size; (size = fs.readSync(file, chunk)) > 0; ) hash.update(chunk.subarray(0, size));
    byInode.set(inode, hash.digest('hex'));
  }
  fs.closeSync(file);
  return byInode.get(inode);
}

const ESCAPES = { '\\': '\\\\', '\n': '\\n', '\r': '\\r' };
const listing = createHash('sha256');
// latin1 keeps each byte of a name as it is.
for (const name of fs.readFileSync(0, 'latin1').split('\0').slice(0, -1)) {
  const escaped = name.replace(/[\\\n\r]/g, (character) => ESCAPES[character]);
  try {
    listing.update(`${escaped === name ? '' : '\\'}${digestOf(Buffer.from(name, 'latin1'))}  ${escaped}\n`, 'latin1');
  } catch (error) {
    // A launch cannot read such a file either.
    if (error.code !== 'EACCES') throw error;
  }
}
console.log(`${digestOf(process.argv[1])}\n${listing.digest('hex')}`);
