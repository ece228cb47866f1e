// The types of what the pages are built from, as `Ui.X`.

export as namespace Ui;

/** A number is left out, so that `count && ...` cannot show a stray 0. */
export type Child = Node | string | false | null | undefined | Child[];

export type Attributes = Record<
  string,
  string | number | boolean | null | undefined | ((event: never) => unknown)
>;

type Tag<Selector> = Selector extends `${infer Name}.${string}` ? Name : Selector;
export type ElementFor<Selector> = HTMLElementTagNameMap[Tag<Selector> & keyof HTMLElementTagNameMap];

export type FieldEvent = Event & { target: HTMLInputElement };

/** A choice's value and its label. */
export type Choice = readonly [string, Child];

export interface Fault {
  field: string;
  message: string;
}

/** What became of a dialog's work after the dialog had gone. With no `error`, it was done. */
export interface LateOutcome {
  title: string;
  error?: unknown;
}

/** `closed` aborts when the dialog goes, after which its work must not move the user to another view. */
export interface Question<Values> extends Omit<Form<Values>, "submit"> {
  submit: (values: Values, form: HTMLFormElement, closed: AbortSignal) => unknown;
}

export interface Form<Values> {
  fields: Child;
  action: string;
  look?: string;
  beside?: Child;
  submit: (values: Values, form: HTMLFormElement) => unknown;
}
