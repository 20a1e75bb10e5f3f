//! The ways in which Kafka's clients pick a key's partition.

use potok_core::format::partition_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Partitioner {
    Murmur2,
    Crc32,
    Fnv1a,
}

impl Partitioner {
    /// Potok's own is the first.
    pub(crate) const ALL: [Self; 3] = [Self::Murmur2, Self::Crc32, Self::Fnv1a];

    pub(crate) fn place(self, key: &[u8], partitions: u32) -> u32 {
        match self {
            Self::Murmur2 => partition_of(key, partitions),
            Self::Crc32 => crc32fast::hash(key) % partitions,
            Self::Fnv1a => {
                let hash =
                    key.iter().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193));
                (hash as i32).unsigned_abs() % partitions
            }
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Murmur2 => "murmur2, the partitioner of Java's producer and of Potok",
            Self::Crc32 => "crc32, the default partitioner of librdkafka",
            Self::Fnv1a => "FNV-1a, the default partitioner of Sarama",
        }
    }
}
