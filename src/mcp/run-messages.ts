import type { Problem } from "../domain/errors.js";
import type { Config } from "../runner/config.js";
import type { Convening, RunResult } from "../runner/run.js";

/** With no `convening`, the thread is resumed. */
export interface Order {
  readonly threadId: string;
  readonly convening: Convening | undefined;
  readonly chair: string | undefined;
}

/** The store's address travels here, since a process's arguments are public and it may hold a password. */
export type ToHost =
  | {
      readonly kind: "start";
      readonly run: number;
      readonly order: Order;
      readonly location: string;
      readonly config: Config;
    }
  | { readonly kind: "stop"; readonly run: number };

export type FromHost = { readonly run: number } & (
  | { readonly kind: "progress"; readonly message: string }
  | { readonly kind: "ended"; readonly result: RunResult }
  | { readonly kind: "failed"; readonly problem: Problem }
);
