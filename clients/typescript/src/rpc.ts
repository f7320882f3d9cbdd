import type { ConnectionState } from "./connection.js";
import type { Store } from "./observable.js";
import type { Methods, Notifications } from "./protocol.js";

export type Params<M extends keyof Methods> = Methods[M]["params"];
export type Result<M extends keyof Methods> = Methods[M]["result"];

/** What a store needs of `Client`, which it can't import because `Client` makes the stores. */
export interface Rpc {
  readonly connection: Store<ConnectionState>;
  call<M extends keyof Methods>(method: M, params: Params<M>, id?: string): Promise<Result<M>>;
  on<N extends keyof Notifications>(
    name: N,
    listener: (params: Notifications[N]) => void,
  ): () => void;
  whenOnline(listener: () => void): () => void;
}
