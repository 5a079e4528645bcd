/** Linux's flag for a descriptor that only refers to a file. Node has no name for it. */
export const O_PATH = 0o10000000;
