//! A map's image: decoding, classification of its pixels, and the compact PNG that run directories store.

use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use image::{DynamicImage, GrayAlphaImage, ImageDecoder, ImageReader, LumaA, Rgba};

use super::grid::{Occupancy, list_border_indices};
use crate::common::{Error, Result, check, files};

const UNSUPPORTED_FORMAT_MESSAGE: &str = "it is not a PGM, PNG or BMP file";
const MAX_PIXELS: u64 = 36_000_000;
/// Large enough for `MAX_PIXELS` pixels in a text format.
const MAX_IMAGE_BYTES: u64 = 256 << 20;
const MAX_AREA: f32 = 250_000.0;

/// The shade that ROS map savers write for unknown cells.
const SAVED_UNKNOWN_SHADE: u8 = 205;
/// A grey marks unknown space only beside a floor that is this much lighter and has this area.
const MIN_FLOOR_CONTRAST: usize = 16;
const MIN_FLOOR_AREA: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub enum MapMode {
    Trinary,
    Scale,
    Raw,
}

/// The keys of a map that say what a shade means.
pub struct Thresholds {
    pub mode: MapMode,
    pub is_negated: bool,
    pub occupied: f32,
    pub free: f32,
}

impl Thresholds {
    /// Follows Jazzy's map server. A cost below 100 is free.
    fn classify(&self, shade: u8) -> Occupancy {
        let lightness = f32::from(shade) / 255.0;
        let occupancy = if self.is_negated { lightness } else { 1.0 - lightness };
        match self.mode {
            MapMode::Raw if shade < 100 => Occupancy::Free,
            MapMode::Raw if shade == 100 => Occupancy::Occupied,
            MapMode::Trinary if occupancy <= self.free => Occupancy::Free,
            MapMode::Scale if occupancy < self.occupied => Occupancy::Free,
            MapMode::Trinary | MapMode::Scale if occupancy >= self.occupied => Occupancy::Occupied,
            _ => Occupancy::Unknown,
        }
    }
}

pub struct MapImage {
    pixels: GrayAlphaImage,
    pixel_area: f32,
}

impl MapImage {
    pub fn open(path: &Path, resolution: f32) -> Result<Self> {
        let file = files::open(path)?;
        let metadata = file.metadata().map_err(Error::input)?;
        if !metadata.is_file() {
            return Err(Error::input(UNSUPPORTED_FORMAT_MESSAGE));
        }
        if metadata.len() > MAX_IMAGE_BYTES {
            return Err(files::build_size_limit_error("the file", MAX_IMAGE_BYTES));
        }
        Self::decode(BufReader::new(file), resolution)
    }

    /// Checks the size that the header states before it allocates the pixels.
    pub fn decode(image: impl BufRead + Seek, resolution: f32) -> Result<Self> {
        let decoder = read_header(image)?;
        let (width, height) = decoder.dimensions();
        check::in_range("the number of pixels", u64::from(width) * u64::from(height), 1..=MAX_PIXELS)?;
        let [width, height] = [width, height].map(|pixels| pixels as f32 * resolution);
        check::in_range("at this `resolution`, its area in square metres", width * height, 0.0..=MAX_AREA)?;
        let image = DynamicImage::from_decoder(decoder).map_err(Error::input)?;
        Ok(Self { pixels: convert_to_grey(image), pixel_area: resolution * resolution })
    }

    pub fn width(&self) -> usize {
        self.pixels.width() as usize
    }

    /// The greys that mark unknown space although `thresholds` make them free: the map saver's grey,
    /// and the grey of the image's background.
    pub fn find_unknown_shades(&self, thresholds: &Thresholds) -> Vec<u8> {
        if thresholds.mode == MapMode::Raw {
            return Vec::new();
        }
        // This function is its own inverse. After normalisation, white is free.
        let normalize = |shade: u8| if thresholds.is_negated { u8::MAX - shade } else { shade };
        let get_shade = |index: usize| usize::from(normalize(self.pixels.as_raw()[2 * index]));
        let (width, height) = (self.width(), self.pixels.height() as usize);
        let (mut counts, mut border_counts) = ([0_usize; 256], [0_usize; 256]);
        (0..width * height).for_each(|index| counts[get_shade(index)] += 1);
        list_border_indices(width, height).for_each(|index| border_counts[get_shade(index)] += 1);
        let background = (0..=u8::MAX).max_by_key(|&shade| border_counts[usize::from(shade)]);

        let is_unknown = |&shade: &u8| {
            let lighter_count: usize = counts.iter().skip(usize::from(shade) + MIN_FLOOR_CONTRAST).sum();
            counts[usize::from(shade)] > 0
                && thresholds.classify(normalize(shade)) == Occupancy::Free
                && lighter_count as f32 * self.pixel_area >= MIN_FLOOR_AREA
        };
        let candidates =
            [Some(SAVED_UNKNOWN_SHADE), background.filter(|&shade| shade != SAVED_UNKNOWN_SHADE)];
        candidates.into_iter().flatten().filter(is_unknown).map(normalize).collect()
    }

    /// The cells row by row, from the bottom.
    pub fn classify(&self, thresholds: &Thresholds, unknown_shades: &[u8]) -> Vec<Occupancy> {
        let mut table: Vec<Occupancy> = (0..=u8::MAX).map(|shade| thresholds.classify(shade)).collect();
        unknown_shades.iter().for_each(|&shade| table[usize::from(shade)] = Occupancy::Unknown);
        let classify_pixel = |&LumaA([shade, alpha]): &LumaA<u8>| {
            let is_opaque = alpha == u8::MAX || thresholds.mode == MapMode::Raw;
            if is_opaque { table[usize::from(shade)] } else { Occupancy::Unknown }
        };
        self.pixels.rows().rev().flatten().map(classify_pixel).collect()
    }
}

/// Uses the Rec. 601 weights, as Nav2's GraphicsMagick does. The `image` crate would use Rec. 709.
fn convert_to_grey(image: DynamicImage) -> GrayAlphaImage {
    if !image.color().has_color() {
        return image.into_luma_alpha8();
    }
    let colors = image.into_rgba8();
    GrayAlphaImage::from_fn(colors.width(), colors.height(), |x, y| {
        let Rgba([red, green, blue, alpha]) = colors[(x, y)];
        let luma = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
        LumaA([((luma + 500) / 1000) as u8, alpha])
    })
}

/// A PNG with 2 bits per pixel: white for free, grey 170 for unknown, and black for occupied.
pub fn encode_png(cells: &[Occupancy], width: usize) -> Result<Vec<u8>> {
    let pack_byte = |cells: &[Occupancy]| {
        let get_bits = |cell: &Occupancy| match cell {
            Occupancy::Free => 3_u8,
            Occupancy::Unknown => 2,
            Occupancy::Occupied => 0,
        };
        cells.iter().zip([6, 4, 2, 0]).map(|(cell, shift)| get_bits(cell) << shift).sum::<u8>()
    };
    let data: Vec<u8> = cells.chunks(width).rev().flat_map(|row| row.chunks(4).map(pack_byte)).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (cells.len() / width) as u32);
    encoder.set_depth(png::BitDepth::Two);
    // A filter would store every isolated pixel twice.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header().map_err(Error::failed)?;
    writer.write_image_data(&data).and_then(|()| writer.finish()).map_err(Error::failed)?;
    Ok(bytes)
}

/// The width and height in pixels.
pub fn read_dimensions(image: impl BufRead + Seek) -> Result<[u32; 2]> {
    Ok(read_header(image)?.dimensions().into())
}

fn read_header<'a>(image: impl BufRead + Seek + 'a) -> Result<impl ImageDecoder + 'a> {
    let reader = ImageReader::new(image).with_guessed_format().map_err(Error::input)?;
    reader.format().ok_or_else(|| Error::input(UNSUPPORTED_FORMAT_MESSAGE))?;
    reader.into_decoder().map_err(Error::input)
}

/// The path of `image`, relative to `directory`. A map saver may record a path that is valid only where
/// it ran, and always writes the image beside the YAML file, so a missing image is looked for there.
pub fn resolve_path(image: &str, directory: &Path) -> PathBuf {
    let path = files::expand_home(image, directory);
    let sibling = directory.join(image.rsplit(['/', '\\']).next().unwrap_or(image));
    if path.exists() || !sibling.is_file() {
        return path;
    }
    tracing::warn!("the map's `image` {} does not exist, so {} is used", path.display(), sibling.display());
    sibling
}
