export type * from './npm/lib/types.js';
