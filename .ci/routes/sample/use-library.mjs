import use from './use-library.cjs';

// A namespace has only the names that a static import could take.
await use(await import(process.argv[2]));
