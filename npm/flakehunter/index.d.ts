export * from 'flakerad';
