// Usage: node test/frameworks/prepare.ts [go] [java]
import { build, builders, type Framework } from './builds.ts';

const known = Object.keys(builders);
const asked = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = asked.find((name) => !known.includes(name));
if (unknown) throw new Error(`No test controller for ${unknown}: choose from ${known.join(', ')}`);
await Promise.all(asked.map((name) => build(name as Framework)));
