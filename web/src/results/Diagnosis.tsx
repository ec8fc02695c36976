import { useAnswer } from "../engine/useAnswer";
import { Whole } from "./Result";
import type { ViewProps } from "./Views";

export function Diagnosis({ source, runs }: ViewProps) {
  return <Whole asked={useAnswer({ ask: "diagnose", source, runs })} stem="diagnosis" />;
}
