/* The types of what render/svg/viewer.c writes beside the profile. */

/**
 * @typedef {Object} Settings
 * @property {string} title
 * @property {string} subtitle
 * @property {string[]} facts
 * @property {string} [countName]
 * @property {string} plainUnit For an event that has none.
 * @property {string} nameType
 * @property {string} fontFamily
 * @property {number} fontSize
 * @property {number} frameHeight
 * @property {number} minWidth
 * @property {boolean} minWidthIsPercent
 * @property {boolean} inverted
 * @property {boolean} reverse
 * @property {boolean} hasTimes
 * @property {boolean} hasOwnBackground
 * @property {number} shades A paint is its ramp times this, plus its shade.
 * @property {number} rootPaint
 * @property {number} morePaint
 * @property {number} lessPaint
 * @property {number} samePaint
 * @property {number} noiseDeviations
 * @property {LegendEntry[]} legend
 * @property {LegendEntry[]} changeLegend
 * @property {Object<string, string>} kinds Wording, by stored name.
 * @property {Object<string, string>} methods
 * @property {Object<string, {summary: string, advice: string}>} causes
 * @property {ComparisonSettings} [comparison]
 */

/**
 * Bit n of `ramps` is set if it stands for the frames of ramp n.
 * @typedef {{label: string, style: string, paint: number, ramps: number}} LegendEntry
 */

/**
 * @typedef {Object} ComparisonSettings
 * @property {boolean} normalized
 * @property {string} before What the baseline is called.
 * @property {string} after
 * @property {number} samplesBefore
 * @property {number} samplesAfter
 * @property {string} unitBefore
 * @property {string} unitAfter
 */
