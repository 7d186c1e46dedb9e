import { GENERATED } from "./generated.js";
import { github } from "./github.js";

/** Workloads with no typed columns, and fewer rows where those are wide. One that cannot be made says why in `missing`. */
export const SHAPES = [github, ...GENERATED].map(({ share, records, ...shape }) => {
  const rowsFor = (rowCount) => Math.ceil(rowCount * share);
  return {
    ...shape,
    isShape: true,
    rowsFor,
    records: (rowCount) => records(rowsFor(rowCount)),
    columns: {},
    variant: { column: "v", steps: [] },
  };
});
