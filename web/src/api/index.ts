export { type Answer, call, type Input, urlOf } from "./call";
export { Problem, type Schemas } from "./http";
export { isNumber, isRecord, LosslessNumber, parseJson, stringifyJson, typedValue } from "./json";
export { notify, notifyFailure, queryClient, useAction, useApi, usePages } from "./queries";
export { type OperationId, useCan, useToken } from "./session";
