import { invalid } from "../../core/errors.js";
import { BOOLEAN, DOUBLE, VARBINARY, VARCHAR } from "../../core/types.js";
import { cast, toBoolean, toText } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import { FALSE, isNullLiteral, TRUE, textLiteral } from "../../expr/literals.js";
import type { Bind, BindContext, Family } from "../definition.js";
import { byKernel } from "../kernel-call.js";
import { scalar } from "../scalar.js";
import { ShapeFormat, ShapeMeasure } from "./abi.js";
import { H3_FUNCTIONS, H3_IMPLEMENTATIONS } from "./h3.js";
import {
  CONVERT_SHAPE,
  convert,
  measure,
  ST_CONTAINS,
  ST_DISTANCE,
  ST_POINT,
  toCoordinate,
  toShape,
} from "./shapes.js";

const SQUARE = "st_polygon('POLYGON ((0 0, 0 2, 2 2, 2 0, 0 0))')";

function point([x, y, isGeography = FALSE]: readonly Expr[]): Expr {
  return call(ST_POINT, VARBINARY, [toCoordinate(x), toCoordinate(y), toBoolean(isGeography)]);
}

function bytesToRead(input: Expr, format: ShapeFormat, context: BindContext): Expr {
  if (format === ShapeFormat.Wkt) return toText(input);
  if (format !== ShapeFormat.GeoJson) return format === ShapeFormat.Wkb ? cast(input, VARBINARY) : toShape(input);
  const member = (key: string): Expr => context.apply("get_json_string", [input, textLiteral(key)]);
  return context.fold(context.apply("concat", [member("type"), member("coordinates")]));
}

/** A row's value that is no shape gives NULL, but a constant that is none is a mistake. */
function reading(format: ShapeFormat, isGeography: boolean): Bind {
  return ([input], context) => {
    const bytes = bytesToRead(input, format, context);
    const shape = context.fold(convert(bytes, VARBINARY, format, ShapeFormat.Stored, isGeography));
    if (isNullLiteral(shape) && !isNullLiteral(input)) {
      const hint = "A shape is a point, line string or polygon, or a multi- one of those. A ring ends where it starts.";
      throw invalid("This constant is not a shape", hint);
    }
    return shape;
  };
}

/** The functions that read a format as a geometry and as a geography. */
function readers(name: string, format: ShapeFormat, what: string, sample: string, aliases: string[] = []) {
  return ["geom", "geog"].map((kind, isGeography) =>
    scalar(
      `st_${kind}_from_${name}(value)`,
      `A ${isGeography ? "geography" : "geometry"} from ${what}.`,
      [`st_y(st_${kind}_from_${name}(${sample}))`, 2],
      reading(format, isGeography === 1),
      isGeography ? [] : aliases,
    ),
  );
}

function writer(name: string, format: ShapeFormat, summary: string, result: string, aliases?: string[]) {
  return scalar(
    `${name}(shape)`,
    summary,
    [`${name}(st_point(1, 2))`, result],
    ([shape]) => convert(toShape(shape), VARCHAR, ShapeFormat.Stored, format),
    aliases,
  );
}

export const geospatial: Family = {
  title: "Geospatial",
  notes:
    "A shape is a VARBINARY in Pinot's encoding: a point, line string or polygon, or a multi- one of those. It is a " +
    "*geometry*, in the plane, or a *geography*, on a sphere of radius 6,371,010 m; a call that mixes them fails. " +
    "Longitude comes first. A value that is no shape gives NULL. The last three functions need " +
    "[h3-js](search.md#h3-cells).",
  functions: [
    scalar(
      "st_point(x, y [, is_geography])",
      "A point; by default a geometry.",
      ["st_as_text(st_point(-122.5, 37))", "POINT (-122.5 37)"],
      point,
    ),
    ...readers("text", ShapeFormat.Wkt, "well-known text", "'POINT (1 2)'", [
      "st_geometry_from_text",
      "st_polygon",
      "st_polygon_from_text",
      "st_line_from_text",
    ]),
    ...readers(
      "geo_json",
      ShapeFormat.GeoJson,
      "GeoJSON, as text or a Variant",
      `'{"type":"Point","coordinates":[1,2]}'`,
    ),
    ...readers("wkb", ShapeFormat.Wkb, "well-known binary in two dimensions", "st_as_binary(st_point(1, 2))"),
    scalar(
      "to_spherical_geography(shape)",
      "The same coordinates as a geography.",
      ["st_distance(to_spherical_geography(st_point(1, 2)), st_point(1, 2, 1))", 0],
      reading(ShapeFormat.Stored, true),
    ),
    scalar(
      "to_geometry(shape)",
      "The same coordinates as a geometry.",
      ["st_distance(to_geometry(st_point(3, 4, 1)), st_point(0, 0))", 5],
      reading(ShapeFormat.Stored, false),
    ),
    writer("st_as_text", ShapeFormat.Wkt, "Well-known text. Outer rings run clockwise.", "POINT (1 2)", ["st_as_wkt"]),
    writer("st_as_geo_json", ShapeFormat.GeoJson, "GeoJSON text.", '{"type":"Point","coordinates":[1,2]}'),
    writer("st_geometry_type", ShapeFormat.TypeName, "`Point`, `LineString`, `MultiPolygon` and so on.", "Point"),
    scalar(
      "st_as_binary(shape)",
      "Well-known binary, big-endian.",
      ["st_x(st_geom_from_wkb(st_as_binary(st_point(1, 2))))", 1],
      ([shape]) => convert(toShape(shape), VARBINARY, ShapeFormat.Stored, ShapeFormat.Wkb),
    ),
    scalar("st_x(point)", "The first coordinate.", ["st_x(st_point(1, 2))", 1], ([a]) => measure(a, ShapeMeasure.X)),
    scalar("st_y(point)", "The second.", ["st_y(st_point(1, 2))", 2], ([a]) => measure(a, ShapeMeasure.Y)),
    scalar("st_area(shape)", "For a geography, in square metres.", [`st_area(${SQUARE})`, 4], ([shape]) =>
      measure(shape, ShapeMeasure.Area),
    ),
    scalar(
      "st_distance(a, b)",
      "The least distance. Geographies must be points, and give metres; NULL beyond ±180 or ±90 degrees.",
      [`st_distance(${SQUARE}, st_point(5, 6))`, 5],
      (args) => call(ST_DISTANCE, DOUBLE, args.map(toShape)),
    ),
    scalar(
      "st_distance_sphere(x0, y0, x1, y1)",
      "The metres between two places.",
      ["round(st_distance_sphere(0, 0, 1, 0))", 111195],
      ([x0, y0, x1, y1], { fold }) =>
        call(ST_DISTANCE, DOUBLE, [point([x0, y0, TRUE]), point([x1, y1, TRUE])].map(fold)),
    ),
    scalar(
      "st_contains(a, b)",
      "Whether all of `b` lies in `a`, and not just on its border. Edges are straight in degrees for geographies too.",
      [`st_contains(${SQUARE}, st_point(1, 1)) = 1`, true],
      (args) => call(ST_CONTAINS, BOOLEAN, args.map(toShape)),
    ),
    scalar("st_within(a, b)", "`st_contains(b, a)`.", [`st_within(st_point(0, 1), ${SQUARE})`, false], ([a, b]) =>
      call(ST_CONTAINS, BOOLEAN, [b, a].map(toShape)),
    ),
    scalar(
      "st_equals(a, b)",
      "Whether they cover the same points.",
      [`st_equals(${SQUARE}, st_polygon('POLYGON ((2 2, 0 2, 0 0, 1 0, 2 0, 2 2))'))`, true],
      (args) => call("st_equals", BOOLEAN, args.map(toShape)),
    ),
    ...H3_FUNCTIONS,
  ],
  implementations: {
    [ST_POINT]: byKernel("shapePoints"),
    [ST_DISTANCE]: byKernel("shapeDistances"),
    [ST_CONTAINS]: byKernel("shapeContains"),
    st_equals: byKernel("shapeEquals"),
    [CONVERT_SHAPE]: byKernel("shapeConvert"),
    measure_shape: byKernel("shapeMeasure"),
    ...H3_IMPLEMENTATIONS,
  },
};
