export interface Language {
  suffixes: string;
  /** Comments and strings, in which nothing is declared. */
  blanked: RegExp;
  /** The first that matches a trimmed line gives its `name`, and its `kind` if that is not a function or method. */
  rules: { pattern: RegExp; kind?: string; places?: ("top" | "member" | "body")[] }[];
}

const quoted = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?/;
const character = /'(?:\\.|[^'\\\n])'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/;
const tripled = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)/;
const backticks = /`[^`\\]*(?:\\[\s\S][^`\\]*)*`/;
const slashes = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const hash = /#.*/;

const anyOf = (...spans: RegExp[]): RegExp => new RegExp(spans.map(({ source }) => source).join("|"), "g");

const javascript: Language = {
  suffixes: "js jsx mjs cjs ts tsx mts cts",
  blanked: anyOf(/\\./, slashes, quoted, backticks),
  rules: [
    { pattern: /^(?:(?:export|default|declare|async) )*function\b[ *]*(?<name>[\p{ID_Continue}$]+)/u },
    {
      pattern:
        /^(?:(?:export|default|declare|abstract|const) )*(?<kind>class|interface|enum|namespace|type) (?!extends\b)(?<name>[\p{ID_Continue}$]+)(?! ?,| as |$)/u,
    },
    {
      pattern:
        /^(?:(?:export )?(?:const|let|var) |(?:module\.)?exports\.)(?<name>[\w$]+)(?::.+?)? ?= ?(?:async ?)?(?:function\b|(?:<.*>)?\((?:[^()]*\)(?::.*)? ?=>|\{?$)|[\w$]+ ?=>)/,
    },
    { pattern: /^export (?:const|let|var) (?<name>[\w$]+)/, kind: "variable" },
    {
      pattern:
        /^(?:(?:public|private|protected|static|async|override|abstract|readonly|get|set) )*\*? ?(?<name>#?[\w$]+)\??(?: ?(?:<.*>)?\(| = (?:async )?\(.*=>)/,
      places: ["member"],
    },
  ],
};

const braces: Language = {
  suffixes: "c h cc cpp cxx hpp hh java cs dart",
  blanked: anyOf(slashes, /"""[\s\S]*?(?:"""|$)/, character),
  rules: [
    {
      pattern:
        /^(?:template ?<.*> ?)?(?:[a-z]+ )*?(?<kind>class|struct|interface|enum|union|record|namespace) (?:class )?(?<name>[\w.]+) ?(?:$|[{:<(]|(?:extends|implements|final|with|permits)\b|"")/,
    },
    {
      pattern:
        /^(?!(?:if|else|for|foreach|while|switch|return|do|catch|new|throw|using|typedef)\b)(?:[\w:<>,.?[\]@*& ]*[ *&])?(?<name>[\w:~]+) ?\((?!\*)/,
      places: ["top", "member"],
    },
  ],
};

export const languages: Language[] = [
  javascript,
  braces,
  {
    suffixes: "py pyi",
    blanked: anyOf(hash, tripled, quoted),
    rules: [
      { pattern: /^(?:async +)?def +(?<name>\p{ID_Continue}+)/u },
      { pattern: /^(?<kind>class) +(?<name>\p{ID_Continue}+)/u },
    ],
  },
  {
    suffixes: "go",
    blanked: anyOf(slashes, character, /`[^`]*`/),
    rules: [
      { pattern: /^func \([^)]*\) (?<name>\w+)[[(]/, kind: "method" },
      { pattern: /^func (?<name>\w+)/ },
      { pattern: /^(?:type )?(?<name>\w+)(?:\[.*\])? (?<kind>struct|interface) ?\{/, places: ["top"] },
      { pattern: /^(?<kind>type) (?<name>\w+)/ },
    ],
  },
  {
    suffixes: "rs",
    blanked: anyOf(slashes, /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?/, character),
    rules: [
      { pattern: /^(?:(?:pub(?:\(.*?\))?|const|async|unsafe|default|extern|"") )*fn (?<name>\w+)/ },
      { pattern: /^(?:pub(?:\(.*?\))? )?(?:unsafe )?(?<kind>struct|enum|trait|union|mod|type|const) (?<name>\w+)/ },
      { pattern: /^(?:unsafe )?(?<kind>impl)(?:<.*?>)? (?:.* for )?(?<name>[\w:]+)/ },
      { pattern: /^macro_rules! (?<name>\w+)/, kind: "macro" },
    ],
  },
  {
    suffixes: "kt kts swift scala php",
    blanked: anyOf(slashes, tripled, quoted),
    rules: [
      { pattern: /^(?:[@a-zA-Z]+ )*(?:fun|func|def|function) (?:<.*?> )?&?(?<name>[\w.]+)/ },
      { pattern: /^(?:[@a-zA-Z]+ )*(?<kind>class|interface|object|trait|struct|enum|protocol) (?<name>\w+)/ },
    ],
  },
  {
    suffixes: "rb",
    blanked: anyOf(quoted, hash),
    rules: [
      { pattern: /^(?:private )?def (?:self\.)?(?<name>\w+[?!=]?)/ },
      { pattern: /^(?<kind>class|module) (?<name>[\w:]+)/ },
    ],
  },
  {
    suffixes: "sh bash zsh",
    blanked: anyOf(quoted, hash),
    rules: [{ pattern: /^function (?<name>[\w:.-]+)/ }, { pattern: /^(?<name>[\w:.-]+) ?\(\)/ }],
  },
  {
    suffixes: "md markdown mdx",
    blanked: /^(```+|~~~+)[\s\S]*?(?:^\1|(?![\s\S]))/gm,
    rules: [{ pattern: /^#{1,6} (?<name>.+)/, kind: "heading" }],
  },
];
