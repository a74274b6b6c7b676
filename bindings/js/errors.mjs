// What both APIs throw.

export class LinnetError extends Error {
  name = 'LinnetError';
}

export class CancelledError extends LinnetError {
  name = 'CancelledError';
}
