import type { Table } from "./case.ts";
import { makeTree, printText } from "./inputs.ts";

/** A repository of `n` files and `n` commits, with a change to every hundredth line of a text. */
export const gitCases: Table = (n) => ({
  setUp: ({ sh }) =>
    sh(`${makeTree(n)}; ${printText(10 * n)} > text
      git init -qb main; git add .; git -c user.name=bench -c user.email=bench@example.org -c gc.auto=0 commit -qm first
      for ((i = 1; i <= ${n}; i++)); do
        printf 'commit refs/heads/main\\ncommitter bench <bench@example.org> now\\ndata <<.\\nstep %d\\n.\\n' $i
        ((i > 1)) || echo 'from refs/heads/main^0'
        printf 'M 644 inline note\\ndata <<.\\n%d\\n.\\n' $i
      done | git fast-import --quiet --date-format=now
      git reset -q --hard; sed -Ei 's/^value_([0-9]*50) /other_\\1 /' text; sleep 1; git status`),
  cases: {
    "git status": { gives: { clean: false, files: /text/ } },
    "git log": { gives: { commits: new RegExp(`step ${n}"`) } },
    "git diff": { gives: { diff: /\+other_50 / } },
    "git show": { gives: { output: new RegExp(`\\+${n}\\n`) } },
    "git blame": { args: { path: "text" }, gives: { lines: /value_1 / } },
    "git review": { args: { path: "text" }, gives: { commits: /first/, diff: /\+other_50 / } },
  },
});
