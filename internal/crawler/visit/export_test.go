package visit

const TDMRepLife = tdmRepLife
