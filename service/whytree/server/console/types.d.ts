// Names for the type checker. No browser loads this file.

type Api = import("../../../../openapi/api").Schemas;
type Model = Api["ModelSummary"];
type ModelReport = Api["Report"];
type Form = import("./forms/form.js").Form;

interface Tag {
  name: string;
  properties: import("./core/dom.js").Properties;
  children: View[];
}
type View = Tag | string | number | boolean | null | undefined | View[];

/** A value, or a value and its text. */
type Choice = string | [string, string];
type Fields = Record<string, unknown>;
type Revision = Partial<Omit<Api["RevisionBody"], "edits" | "knock_outs" | "columns">> & {
  edits?: Edit[];
  knock_outs?: Rule[];
  columns?: Record<string, Wording>;
};
type Edit = Partial<Omit<Api["Edit"], "ask">> & { ask?: Partial<Api["Ask"]> };
type Rule = Partial<Api["NewKnockOut"]> & { feature: string };
type Wording = Partial<Api["ColumnRevision"]>;

interface Window {
  Plotly?: {
    react(element: HTMLElement, ...figure: unknown[]): void;
    purge(element: HTMLElement): void;
  };
  SwaggerUIBundle: (options: object) => void;
}
