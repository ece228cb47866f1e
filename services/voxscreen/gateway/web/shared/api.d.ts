// The API's types, as `Api.X`. `make lint` generates them from the OpenAPI document.

import type { paths } from "#generated/api";

export * from "#generated/api";
export as namespace Api;

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** The routes that take this method, as the OpenAPI document writes them. */
export type Route<M extends Method> = {
  [R in keyof paths]: paths[R][Lowercase<M>] extends { responses: unknown } ? R : never;
}[keyof paths];

type Operation<M extends Method, R extends keyof paths> = paths[R][Lowercase<M>];
type JsonIn<T> = T extends { content: { "application/json": infer Json } } ? Json : never;
type ParametersOf<O> = O extends { parameters: infer P } ? Omit<P, "header" | "cookie"> : never;
type BodyOf<O> = O extends { requestBody: { content: { "application/json": infer Json } } }
  ? { json: Json }
  : O extends { requestBody?: infer Body }
    ? { json?: JsonIn<Body> }
    : never;

/** `path` fills the route's braces. `query` leaves out what is null or empty. */
export interface Options {
  path?: Record<string, string>;
  query?: Record<string, unknown>;
  json?: unknown;
  body?: FormData | URLSearchParams;
  headers?: Record<string, string>;
  token?: string;
  blob?: boolean;
  timeoutS?: number;
  signal?: AbortSignal;
  /** Gets the share of `body` that has been sent. */
  onProgress?: (share: number) => void;
}

export type OptionsFor<M extends Method, R extends keyof paths> = Omit<Options, "path" | "query" | "json"> &
  ParametersOf<Operation<M, R>> &
  BodyOf<Operation<M, R>>;

/** The options may be left out only when the route needs none. */
export type Given<M extends Method, R extends keyof paths> =
  object extends OptionsFor<M, R> ? [options?: OptionsFor<M, R>] : [options: OptionsFor<M, R>];

export type Reply<M extends Method, R extends keyof paths> =
  Operation<M, R> extends { responses: infer All } ? JsonIn<All[keyof All & (200 | 201 | 202)]> : never;

export type Item<R extends keyof paths> = Reply<"GET", R> extends { items: (infer One)[] } ? One : never;

export interface Response<Body> {
  status: number;
  headers: Headers;
  body: Body;
}

/** For the plumbing that passes any request on. Views call through the types below it. */
// biome-ignore lint/suspicious/noExplicitAny: the route decides, and only its caller knows the route
export type Send = (method: Method, route: string, options?: Options) => Promise<Response<any>>;

export type Call = <M extends Method, R extends Route<M>>(
  method: M,
  route: R,
  ...options: Given<M, R>
) => Promise<Response<Reply<M, R>>>;

export type Verb<M extends Method> = <R extends Route<M>>(
  route: R,
  ...options: Given<M, R>
) => Promise<Reply<M, R>>;

export type Download = <R extends Route<"GET">>(route: R, ...options: Given<"GET", R>) => Promise<Blob>;
